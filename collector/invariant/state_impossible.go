package invariant

var StateImpossible = Invariant{ID: "state_impossible", Alert: "JetStreamStateImpossible", Loss: true}
