package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store/postgres"
)

// Any process that opens the same database can go on with the thread.
func ExampleOpen() {
	db := postgres.Open(os.Getenv("DATABASE_URL")) // postgres://USER:PASSWORD@HOST/DATABASE
	defer db.Close()

	source, err := dsl.Load("chat.yaml")
	if err != nil {
		log.Print(err)
		return
	}
	flow, err := dsl.Compile(source, dsl.Options{Store: db})
	if err != nil {
		log.Print(err)
		return
	}
	defer flow.Close()

	input := engine.Input{Target: engine.Target{Thread: "main"}, Message: "Hello"}
	result, err := engine.NewRunner(flow.Graph, db).Start(context.Background(), input, engine.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Reply)
}
