// Package stack tests the shipped rule and Alertmanager files with prometheus, promtool,
// alertmanager and amtool from PATH. Its tests need the build tag `stack`.
package stack
