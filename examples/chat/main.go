// Command chat talks with a customer over several days. The whole chat is one run, and
// nothing is kept between the days but the data directory. The replies come from a script.
//
//	go run ./examples/chat
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"

	"golang.org/x/sync/errgroup"

	"example.com/baton"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// hear gives a customer's words to their chat, wherever that stands.
func hear(ctx context.Context, client *baton.Client, customer, text string) error {
	id := "chat-" + customer
	status, err := client.Status(ctx, id)
	switch {
	case errors.Is(err, baton.ErrNotFound):
		_, err = client.Submit(ctx, baton.Task{Team: shop.Name, ID: id, Text: text, Context: map[string]any{"customer": customer}})
	case err != nil:
	case len(status.Questions) > 0:
		_, err = client.Answer(ctx, id, baton.Answer{Text: text, By: customer})
	default:
		err = client.Say(ctx, id, baton.Message{Text: text, By: customer})
		if errors.Is(err, baton.ErrRefused) { // the run has ended, perhaps just now
			_, err = client.Continue(ctx, id, baton.FollowUp{Text: text, By: customer})
		}
	}
	return err
}

// reply returns the next thing that the shop has to say to a customer.
func reply(ctx context.Context, client *baton.Client, customer string) (string, error) {
	status, err := client.WaitForPerson(ctx, "chat-"+customer)
	if len(status.Questions) > 0 {
		return status.Questions[0].Question, nil
	}
	return status.Output + status.Error, err
}

var shop = baton.Team{Name: "shop", Agents: []baton.Agent{
	{Name: "support", Role: "Help the customer with their orders.", Tools: []string{"ask", "replace"}},
}}

type replacement struct {
	Item string `json:"item"`
}

// The customer is no argument of the tool, so the model cannot act for another one.
var replace = tools.New("replace", "Send the customer a new item for a broken one.", func(ctx context.Context, in replacement) (string, error) {
	fmt.Printf("(a new %s goes to customer %s)\n", in.Item, baton.CallerOf(ctx).Context["customer"])
	return "sent", nil
})

//go:embed replies.yaml
var replies []byte

// day opens the shop, hears what a customer has written, replies, and closes.
func day(dataDir, customer string, texts []string) error {
	ctx, closeShop := context.WithCancel(context.Background())
	defer closeShop()
	script, err := provider.ParseScript(replies)
	if err != nil {
		return err
	}
	client, err := baton.Connect(ctx, baton.Options{DataDir: dataDir})
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Register(ctx, shop); err != nil {
		return err
	}
	for _, text := range texts {
		fmt.Println("Customer:", text)
		if err := hear(ctx, client, customer, text); err != nil {
			return err
		}
	}
	worker := baton.Worker{Team: shop, Tools: []*tools.Tool{replace}, Providers: map[string]provider.Provider{"default": script}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return client.Serve(ctx, worker) })
	group.Go(func() error {
		defer closeShop()
		text, err := reply(ctx, client, customer)
		fmt.Println("Shop:", text)
		return err
	})
	return group.Wait()
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dataDir, err := os.MkdirTemp("", "chat-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dataDir)
	for _, texts := range [][]string{
		{"Something in my parcel is broken."},
		{"The cup.", "Sorry, I mean the teapot."},
		{"It has come. Do you want the old one back?"},
	} {
		if err := day(dataDir, "1042", texts); err != nil {
			return err
		}
	}
	return nil
}
