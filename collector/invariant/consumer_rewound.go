package invariant

var ConsumerRewound = Invariant{ID: "consumer_rewound", Alert: "JetStreamConsumerRewound", Loss: false}
