package invariant

type System struct{}
type Stream struct{}
type Replica struct{}
type Link struct{}
type Consumer struct{}
