package stats

import (
	"slices"
	"testing"
)

func TestMedian(t *testing.T) {
	for _, c := range []struct {
		values []float64
		want   float64
	}{{[]float64{7}, 7}, {[]float64{9, 1}, 5}, {[]float64{100, 1, 2}, 2}, {[]float64{4, 1, 100, 2}, 3}} {
		given := slices.Clone(c.values)
		if got := Median(given); got != c.want || !slices.Equal(given, c.values) {
			t.Errorf("Median(%v) = %v and left %v, want %v", c.values, got, given, c.want)
		}
	}
}

func TestPercentile(t *testing.T) {
	var values []float64
	for v := 200.0; v > 0; v-- {
		values = append(values, v)
	}
	for percent, want := range map[int]float64{1: 2, 50: 100, 99: 198, 100: 200} {
		if got := Percentile(values, percent); got != want {
			t.Errorf("percentile %d of 1..200 is %v, want %v", percent, got, want)
		}
	}
	if got := Percentile([]float64{3, 1, 2}, 99); got != 3 {
		t.Errorf("percentile 99 of 1..3 is %v, want 3", got)
	}
}
