package store

import "github.com/graphrun/graphrun/internal/storage/rules"

// Validate reports, as ErrInvalid, why no store takes item in ns.
func (item *Item) Validate(ns Namespace) error { return rules.CheckItem(ns, item.Key, item.Owner) }
