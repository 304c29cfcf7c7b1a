package tools_test

import (
	"context"
	"fmt"
	"log"

	"example.com/baton/pkg/tools"
)

func ExampleNew() {
	type RefundArgs struct {
		Order string `json:"order" jsonschema:"the order's id"`
		Cents int64  `json:"cents,omitempty"`
	}
	refund := tools.New("refund", "Refund an order.", func(ctx context.Context, in RefundArgs) (string, error) {
		return fmt.Sprintf("refunded %d cents of %s (call %s)", in.Cents, in.Order, tools.CallID(ctx)), nil
	})
	refund.Repeatable = true
	fmt.Printf("%s\n", refund.Schema)

	registry, err := tools.NewRegistry(refund)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	fmt.Println(registry.Call(ctx, tools.Call{ID: "c1", Name: "refund", Arguments: []byte(`{"order": "A7", "cents": 250}`)}).Text)
	fmt.Println(registry.Call(ctx, tools.Call{ID: "c2", Name: "refund", Arguments: []byte(`{"cents": 250}`)}).Error)
	// Output:
	// {"type":"object","properties":{"order":{"type":"string","description":"the order's id"},"cents":{"type":"integer"}},"required":["order"],"additionalProperties":false}
	// refunded 250 cents of A7 (call c1)
	// Invalid arguments for refund: required: missing properties: ["order"] (it takes cents?, order)
}
