// Package exposition encodes a million series for the price of those that changed.
//
// A table's rows are cut into blocks. Each family of each block is encoded by expfmt or protobuf,
// compressed by itself, and kept under a hash of its labels and values. A response splices
// these chunks into one gzip member, so a chunk that has not changed costs only its hash.
package exposition

import (
	"encoding/binary"
	"hash/maphash"

	dto "github.com/prometheus/client_model/go"
)

// Table is a set of objects and the families that describe them.
// Its functions are called from several goroutines at once.
type Table struct {
	Rows     int
	Labels   LabelFunc
	Families []Family
}

// Family is one column of a table: a gauge or a counter.
type Family struct {
	Name, Help string
	Type       dto.MetricType
	// Value returns false for a row that has no series in this family.
	Value func(row int) (float64, bool)
	// Labels, if set, follow the table's. It is called only for rows that have a series.
	Labels LabelFunc
}

// LabelFunc appends a row's labels to a slice. Names must be valid and distinct; values may be any bytes.
type LabelFunc func(labels []Label, row int) []Label

// Label is one label of a series.
type Label struct {
	Name, Value string
}

// block is a run of rows.
type block struct {
	table      *Table
	begin, end int
	// labels is a hash of the rows' labels.
	labels uint64
	// chunks has one entry for each family, nil where the block has no series.
	chunks []*chunk
}

// Smaller blocks redo less when one row changes; larger ones compress better and faster.
const (
	minBlockRows = 192
	cutOneRowIn  = 256
	maxBlockRows = 2048
)

// seed is random, so that nobody can choose names whose hashes collide.
var seed = maphash.MakeSeed()

// cut ends blocks at rows chosen by their labels rather than their position,
// so that an object that comes or goes disturbs only the blocks around it.
func cut(table *Table) (blocks []block) {
	var (
		labels []Label
		digest []byte
	)
	current := block{table: table}
	for row := range table.Rows {
		labels = table.Labels(labels[:0], row)
		digest = appendLabels(digest[:0], labels)
		hash := maphash.Bytes(seed, digest)
		current.labels = maphash.Comparable(seed, [2]uint64{current.labels, hash})
		current.end = row + 1

		size := current.end - current.begin
		if (size >= minBlockRows && hash%cutOneRowIn == 0) || size == maxBlockRows || current.end == table.Rows {
			blocks = append(blocks, current)
			current = block{table: table, begin: current.end}
		}
	}
	return blocks
}

// appendLabels writes labels so that no two different lists give the same bytes.
func appendLabels(digest []byte, labels []Label) []byte {
	digest = binary.AppendUvarint(digest, uint64(len(labels)))
	for _, label := range labels {
		digest = appendString(appendString(digest, label.Name), label.Value)
	}
	return digest
}

func appendString(digest []byte, s string) []byte {
	return append(binary.AppendUvarint(digest, uint64(len(s))), s...)
}
