package team

import (
	"bytes"
	"encoding/json"
	"path/filepath"

	"example.com/baton/internal/shape"
)

// schema reads a JSON Schema that stands in the team file, or in a JSON or YAML file that it names.
func (d decoder) schema(at place, n *node) json.RawMessage {
	if n.kind == scalar {
		path := n.text
		if !filepath.IsAbs(path) {
			path = filepath.Join(d.dir, path)
		}
		data, err := readFile(path)
		if err == nil {
			n, err = parseYAML(data)
		}
		if err != nil {
			d.refuse(at, "read the schema %.200q: %v", path, err)
			return nil
		}
	}
	if !d.expect(at, n, mapping) {
		return nil
	}
	return json.RawMessage(n.json())
}

// output returns an agent's output schema, compacted.
func (r roster) output(at place, a Agent) json.RawMessage {
	if len(a.Output) == 0 {
		return nil
	}
	if a.Kind() == ExternalAgent {
		r.add(at, "cannot be enforced for an external agent")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, a.Output); err != nil || !bytes.HasPrefix(compact.Bytes(), []byte("{")) {
		r.add(at, "must be a JSON Schema, which is a JSON object")
	} else if err := shape.Usable(a.Output); err != nil {
		r.add(at, "is no usable JSON Schema: %v", err)
	}
	return compact.Bytes()
}
