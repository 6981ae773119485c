package invariant

var MetaPeersMissing = Invariant{ID: "meta_peers_missing", Alert: "JetStreamMetaPeersMissing", Loss: false}
