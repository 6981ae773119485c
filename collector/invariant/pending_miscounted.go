package invariant

var PendingMiscounted = Invariant{ID: "pending_miscounted", Alert: "JetStreamPendingMiscounted", Loss: false}
