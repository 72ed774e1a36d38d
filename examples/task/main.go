// Task declares a task of its own, which gets a chain and lanes like any other.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/route"
)

const settings = `
providers:
  railway: { type: glossary, words: { turnout: Weiche } }
  everyday: { type: glossary, words: { turnout: Beteiligung, train: Zug } }
tasks:
  translate: { defaultProvider: railway, fallback: [everyday] }
limits:
  lanes:
    translate/railway: { concurrency: 1 }
`

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	app, err := turnout.Start(ctx, config.YAML(settings), glossaryModule)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	res, err := route.Call(ctx, app.Router, translate, phrase{Text: "turnout"})
	if err != nil {
		return err
	}
	fmt.Println(res.Output.Text, "from", res.Provider)

	byName, err := app.Router.CallJSON(ctx, "translate", []byte(`{"text": "train"}`))
	if err != nil {
		return err
	}
	fmt.Println(string(byName.Output), "from", byName.Provider)
	return nil
}
