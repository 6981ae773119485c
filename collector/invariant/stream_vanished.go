package invariant

var StreamVanished = Invariant{ID: "stream_vanished", Alert: "JetStreamStreamVanished", Loss: true}
