package otlp

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// message is a protobuf message, which can be written in either of OTLP's two encodings.
type message []field

// field holds a message, a []message, a string, a bool, a float64, or one of the types below.
type field struct {
	number uint64
	name   string
	value  any
}

type (
	enum  uint64
	long  int64
	nanos uint64
	id    []byte
)

// JSON has 64-bit numbers as strings, and OTLP has its ids in hex.
func (v long) MarshalText() ([]byte, error)  { return strconv.AppendInt(nil, int64(v), 10), nil }
func (v nanos) MarshalText() ([]byte, error) { return strconv.AppendUint(nil, uint64(v), 10), nil }
func (v id) MarshalText() ([]byte, error)    { return hex.AppendEncode(nil, v), nil }

func (m message) MarshalJSON() ([]byte, error) {
	object := map[string]any{}
	for _, f := range m {
		object[f.name] = f.value
	}
	return json.Marshal(object)
}

func (m message) protobuf() (b []byte) {
	for _, f := range m {
		tag := func(wireType uint64) []byte { return binary.AppendUvarint(b, f.number<<3|wireType) }
		varint := func(v uint64) { b = binary.AppendUvarint(tag(0), v) }
		fixed := func(v uint64) { b = binary.LittleEndian.AppendUint64(tag(1), v) }
		sized := func(v []byte) { b = append(binary.AppendUvarint(tag(2), uint64(len(v))), v...) }
		switch v := f.value.(type) {
		case message:
			sized(v.protobuf())
		case []message:
			for _, each := range v {
				sized(each.protobuf())
			}
		case string:
			sized([]byte(strings.ToValidUTF8(v, "\uFFFD"))) // or the collector refuses the whole batch
		case id:
			sized(v)
		case bool:
			varint(map[bool]uint64{true: 1}[v])
		case enum:
			varint(uint64(v))
		case long:
			varint(uint64(v))
		case nanos:
			fixed(uint64(v))
		case float64:
			fixed(math.Float64bits(v))
		}
	}
	return b
}
