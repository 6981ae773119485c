package invariant

var AckedRetained = Invariant{ID: "acked_retained", Alert: "JetStreamAckedRetained", Loss: false}
