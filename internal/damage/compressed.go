package damage

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"os"

	"github.com/klauspost/compress/s2"
)

// The server compresses a block file when it is full. The file is then a mark, the size of the records
// (a varint), the mark of an S2 stream, frames of up to 1 MiB of records each, and the last record's checksum.
// A frame is its kind (1 byte), its length (3), the checksum of its content (4), and that content.
const (
	fileMark, streamMark        = "cmp\x01", "\xff\x06\x00\x00S2sTwO"
	frameHeadSize               = 8
	compressedFrame, plainFrame = 0, 1
	largestBlock                = 8 << 20
)

// isCompressed looks for both marks, since one may be spoilt.
func isCompressed(file []byte) bool {
	head := file[:min(len(file), len(fileMark)+binary.MaxVarintLen32+len(streamMark))]
	return len(file) >= headSize+sumSize && (bytes.HasPrefix(head, []byte(fileMark)) || bytes.Contains(head, []byte(streamMark)))
}

// decompress returns the records of a compressed file, and whether the server could read them too.
func (r *reader) decompress(file []byte) (records []byte, readable bool) {
	size, sizeLength := binary.Uvarint(file[len(fileMark):])
	stream, lastSum := file[len(fileMark)+max(sizeLength, 0):len(file)-sumSize], file[len(file)-sumSize:]
	if r.frames == nil {
		r.frames = s2.NewReader(nil)
	}
	r.frames.Reset(bytes.NewReader(stream))
	r.records.Reset()
	r.records.Grow(int(min(size, largestBlock)) + bytes.MinRead)
	if _, err := r.records.ReadFrom(r.frames); err == nil && bytes.HasPrefix(file, []byte(fileMark)) {
		return append(r.records.Bytes(), lastSum...), true
	}
	return append(salvageFrames(stream[min(len(stream), len(streamMark)):]), lastSum...), false
}

// decompressFile replaces a sound compressed file with its records.
func decompressFile(path string) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	records, _ := new(reader).decompress(file)
	return replace(path, records)
}

// salvageFrames decodes what it can. The records' own checksums then show what came out wrong.
func salvageFrames(frames []byte) (records []byte) {
	spoiltFrom := 0
	for at := 0; at < len(frames); {
		content, size := soundFrame(frames[at:])
		if size == 0 {
			at++
			continue
		}
		records = append(append(records, bestEffort(frames[spoiltFrom:at])...), content...)
		at += size
		spoiltFrom = at
	}
	return append(records, bestEffort(frames[spoiltFrom:])...)
}

// soundFrame returns the content and the size of the frame that data starts with, or 0 if no sound one does.
func soundFrame(data []byte) (content []byte, size int) {
	if len(data) < frameHeadSize || data[0] != compressedFrame && data[0] != plainFrame {
		return nil, 0
	}
	size = 4 + int(binary.LittleEndian.Uint32(data)>>8)
	if size <= frameHeadSize || size > len(data) {
		return nil, 0
	}
	content = data[frameHeadSize:size]
	if data[0] == compressedFrame {
		content = decode(content)
	}
	sum := bits.RotateLeft32(crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8 // S2's mask
	if content == nil || sum != binary.LittleEndian.Uint32(data[4:]) {
		return nil, 0
	}
	return content, size
}

// bestEffort returns the content of a spoilt frame if it still decodes, and else its bytes.
func bestEffort(frame []byte) []byte {
	if content := decode(frame[min(len(frame), frameHeadSize):]); content != nil {
		return content
	}
	return frame
}

// decode returns nil for what is not S2.
func decode(compressed []byte) []byte {
	if size, err := s2.DecodedLen(compressed); err != nil || size > largestBlock {
		return nil
	}
	content, err := s2.Decode(nil, compressed)
	if err != nil {
		return nil
	}
	return content
}
