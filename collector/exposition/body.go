package exposition

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"

	"github.com/klauspost/compress/gzip"
)

// chunk is some bytes of a response, as deflate blocks that refer to nothing before them and
// end on a byte. It is never changed, so responses in flight share it with the cache.
type chunk struct {
	key      uint64
	deflated []byte
	// size and crc are those of the bytes before compression.
	size int
	crc  uint32
}

// Body is one whole response.
type Body []*chunk

var (
	gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff} // RFC 1952: deflate, no flags, no time, unknown system
	finalBlock = []byte{1, 0, 0, 0xff, 0xff}                   // RFC 1951: stored, empty, last
)

// Gzip returns the response as a single gzip member, and its length.
func (b Body) Gzip() (io.Reader, int) {
	parts := append(make(net.Buffers, 0, len(b)+3), gzipHeader)
	var crc uint32
	for _, c := range b {
		parts = append(parts, c.deflated)
		crc = c.extend(crc)
	}
	trailer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, crc), uint32(b.size()))
	parts = append(parts, finalBlock, trailer)

	length := 0
	for _, part := range parts {
		length += len(part)
	}
	return &parts, length
}

// Plain returns the response uncompressed, and its length.
func (b Body) Plain() (io.Reader, int, error) {
	compressed, _ := b.Gzip()
	plain, err := gzip.NewReader(compressed)
	return plain, b.size(), err
}

func (b Body) size() (size int) {
	for _, c := range b {
		size += c.size
	}
	return size
}

var zeros [32 << 10]byte

// extend returns the CRC of some bytes followed by the chunk's, given the CRC of the former.
// A CRC is linear, so it can be carried over as many zeros and the chunk's own added.
func (c *chunk) extend(crc uint32) uint32 {
	crc = ^crc
	for left := c.size; left > 0; left -= len(zeros) {
		crc = crc32.Update(crc, crc32.IEEETable, zeros[:min(left, len(zeros))])
	}
	return ^crc ^ c.crc
}
