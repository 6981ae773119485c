package invariant

var StreamRewound = Invariant{ID: "stream_rewound", Alert: "JetStreamStreamRewound", Loss: false}
