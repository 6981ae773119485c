package invariant

var AckFloorStuck = Invariant{ID: "ack_floor_stuck", Alert: "JetStreamAckFloorStuck", Loss: false}
