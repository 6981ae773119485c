package invariant

var MessagesVanished = Invariant{ID: "messages_vanished", Alert: "JetStreamMessagesVanished", Loss: true}
