package invariant

var ConsumerAhead = Invariant{ID: "consumer_ahead", Alert: "JetStreamConsumerAhead", Loss: true}
