package invariant

var MirrorStalled = Invariant{ID: "mirror_stalled", Alert: "JetStreamMirrorStalled", Loss: false}
