package host

import "path/filepath"

// Served reports whether some process serves a data directory now.
func Served(dir string) bool { return held(filepath.Join(dir, "store.lock")) }
