package pace

import (
	"context"

	"github.com/graphrun/graphrun/engine/store"
)

// Namespaces returns those in and beneath prefix, which may be too many for one transaction.
func Namespaces(ctx context.Context, s store.Memories, prefix store.Namespace) (spaces []store.Namespace, err error) {
	var after store.Namespace
	err = Repeat(ctx, func() (done bool, err error) {
		before := spaces
		err = s.ReadItems(ctx, func(items store.Items) error {
			spaces, done = before, true
			budget := NewBudget(1)
			for ns, err := range items.Namespaces(prefix, after) {
				if done = !budget.Exhausted(); !done || err != nil {
					return err
				}
				spaces = append(spaces, ns)
				budget.Spend(Read)
			}
			return nil
		})
		if len(spaces) > 0 {
			after = spaces[len(spaces)-1]
		}
		return done, err
	})
	return spaces, err
}
