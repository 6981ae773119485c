// Package remedies runs the runbooks' own commands against live faults, with
// the nats CLI, bash and jq from PATH. Its tests need the build tag `stack`.
package remedies
