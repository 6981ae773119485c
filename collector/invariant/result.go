package invariant

// Verdict is a check's answer. Doubt is Unknown.
type Verdict uint8

// The verdicts.
const (
	Holds Verdict = iota
	Violated
	Unknown
)

func (v Verdict) String() string { return [...]string{"holds", "violated", "unknown"}[v] }

// Result is what one look at one object shows. A Violated result is only a suspicion
// until its Claim has lasted as long as it asks.
type Result struct {
	Verdict Verdict
	Claim   *Claim
	// Rough marks a Holds that is too coarse to show that a confirmed loss is over.
	Rough bool
}

var (
	holds   = Result{Verdict: Holds}
	unknown = Result{Verdict: Unknown}
)

func violated(claim Claim) Result { return Result{Verdict: Violated, Claim: &claim} }

// Claim is a suspected violation.
type Claim struct {
	Evidence
	// Blame is the `server` label: the replica at fault, if one can be named.
	Blame string
	// Patience says how long the claim must last.
	Patience Patience
	// Steady must not change while it does. A figure that moves is a server still at work.
	Steady uint64
	// Outlasts marks a claim that counts in the end even if Steady never rests.
	Outlasts bool
	// Elusive marks a claim that some looks cannot check. It stays open while those are the fewer.
	Elusive bool
	// Event marks something that happened once, rather than a state that lasts.
	Event bool
	// AfterConsumers delays the finding until the stream's consumers have been read again.
	AfterConsumers bool
	// SelfEvident marks a claim that one saved reply proves, where there is no server to ask again.
	SelfEvident bool
}

// Patience is how long a claim must last before it is a finding.
type Patience uint8

// The degrees of patience, shortest first.
const (
	// AtOnce is for what was worked out from several reads already.
	AtOnce Patience = iota
	// Reread takes reads that are made at once, over a second or two.
	Reread
	// Settle gives a server that may still be replaying its log some ten seconds.
	Settle
	// Hold takes a number of polls of streams.
	Hold
	// HoldConsumers takes as many polls of consumers.
	HoldConsumers
	// HoldAckWaits is HoldConsumers, or a number of the consumer's ack waits if that is longer.
	HoldAckWaits
)

// steady folds figures into one that changes when any of them does.
func steady(figures ...uint64) (sum uint64) {
	for _, n := range figures {
		sum = (sum ^ n) * 0x100000001b3
	}
	return sum
}
