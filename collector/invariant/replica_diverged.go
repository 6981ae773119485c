package invariant

var ReplicaDiverged = Invariant{ID: "replica_diverged", Alert: "JetStreamReplicaDiverged", Loss: true}
