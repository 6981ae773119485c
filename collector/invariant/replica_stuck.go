package invariant

var ReplicaStuck = Invariant{ID: "replica_stuck", Alert: "JetStreamReplicaStuck", Loss: false}
