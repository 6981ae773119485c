// Generator writes the Grafana dashboards. Run it with `go generate ./dashboards/...`.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

//go:generate go run .

func main() {
	for _, b := range boards() {
		content, err := b.render()
		if err == nil {
			err = os.WriteFile(b.path(), content, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func boards() []board {
	return []board{overviewBoard(), streamBoard(), consumerBoard(), serverBoard()}
}

// path is relative to this folder.
func (b board) path() string { return filepath.Join("..", b.uid()+".json") }

func (b board) render() ([]byte, error) {
	built, err := b.build()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.name, err)
	}
	content, err := json.MarshalIndent(built, "", "  ")
	return append(content, '\n'), err
}
