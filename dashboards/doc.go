// Package dashboards holds the Grafana dashboards that ./generator writes, and their tests.
package dashboards
