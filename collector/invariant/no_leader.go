package invariant

var NoLeader = Invariant{ID: "no_leader", Alert: "JetStreamNoLeader", Loss: false}
