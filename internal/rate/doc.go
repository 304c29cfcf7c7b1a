// Package rate decides, for all workers of a bus, who may call a provider and when.
//
// They share one record for each provider. It has the pace of calls, the calls under way, the first in each
// worker's line, and whether the server is in trouble. A worker's [Gate] changes the record in rounds: it
// reads it, lets a pure round decide for all its calls at once, and writes it back by compare-and-set.
//
// A call passes in two steps. It waits in line until it is called forward, shortly before there is room for it.
// Its turn is then claimed, which may take any time, and so only [Pass.Start] books the moment of the request.
//
// The record holds no work. If it is lost, the next rounds fill it again.
package rate
