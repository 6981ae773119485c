package invariant

var LeadersDisagree = Invariant{ID: "leaders_disagree", Alert: "JetStreamLeadersDisagree", Loss: false}
