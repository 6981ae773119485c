package invariant

var ConsumerVanished = Invariant{ID: "consumer_vanished", Alert: "JetStreamConsumerVanished", Loss: false}
