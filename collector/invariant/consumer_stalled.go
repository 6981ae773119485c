package invariant

var ConsumerStalled = Invariant{ID: "consumer_stalled", Alert: "JetStreamConsumerStalled", Loss: false}
