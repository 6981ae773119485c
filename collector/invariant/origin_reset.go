package invariant

var OriginReset = Invariant{ID: "origin_reset", Alert: "JetStreamOriginReset", Loss: true}
