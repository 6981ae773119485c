// Package deploy holds the Helm chart, the probe sidecar and the Compose file. Its tests, behind the
// stack tag, also cover the Dockerfile.
package deploy
