package invariant

var StreamReset = Invariant{ID: "stream_reset", Alert: "JetStreamStreamReset", Loss: true}
