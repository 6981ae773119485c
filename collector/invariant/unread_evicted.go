package invariant

var UnreadEvicted = Invariant{ID: "unread_evicted", Alert: "JetStreamUnreadEvicted", Loss: false}
