package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/graphrun/graphrun/internal/app/server"
	"github.com/graphrun/graphrun/internal/app/server/token"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// signInFlags say how a server knows its end users.
type signInFlags struct {
	tokens    token.Config
	varClaims []string
}

func (f *signInFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.tokens.JWKS, "jwks", "", "accept end users' tokens that are signed by the keys at this `URL` or in this file")
	flags.StringVar(&f.tokens.Issuer, "issuer", "", "the `iss` that those tokens must have")
	flags.StringVar(&f.tokens.Audience, "audience", "", "the `aud` that they must have")
	flags.StringVar(&f.tokens.UserClaim, "user-claim", "sub", "the `claim` that names the user")
	flags.StringArrayVar(&f.varClaims, "var-claim", nil, "fill a var from a claim that every token must have, as `VAR=CLAIM`")
}

func (f *signInFlags) check(flags *pflag.FlagSet) (err error) {
	c := &f.tokens
	if c.JWKS == "" { // an unset shell variable must not leave the server open
		if slices.ContainsFunc([]string{"jwks", "user-claim", "var-claim"}, flags.Changed) || c.Issuer != "" || c.Audience != "" {
			return errors.New("--jwks is missing or empty; --issuer, --audience and the claims need it")
		}
		return nil
	}
	if address, err := url.Parse(c.JWKS); strings.Contains(c.JWKS, "://") &&
		(err != nil || address.Scheme != "https" && (address.Scheme != "http" || !server.IsLoopback(address.Hostname()))) {
		return errors.New("--jwks must be a file or an https URL, since whoever can change the keys can be any user; http is only for this machine")
	}
	if c.Issuer == "" || c.Audience == "" || c.UserClaim == "" {
		return errors.New("--jwks needs --issuer and --audience, so that a token for another service is not accepted, and a --user-claim that is not empty")
	}
	c.VarClaims, err = pairs("var-claim", f.varClaims)
	return err
}

// verifier returns nil without --jwks.
func (f *signInFlags) verifier(ctx context.Context, flows []*catalog.Flow, log *slog.Logger) (*token.Verifier, error) {
	if f.tokens.JWKS == "" {
		return nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(f.tokens.VarClaims)) {
		if err := checkClaimedVar(name, flows); err != nil {
			return nil, fmt.Errorf("--var-claim: %w", err)
		}
	}
	verifier, err := token.New(ctx, f.tokens, log)
	if err != nil {
		return nil, fmt.Errorf("--jwks: %w", err)
	}
	return verifier, nil
}

// checkClaimedVar refuses a misspelt name, with which every user would get the var's default.
func checkClaimedVar(name string, flows []*catalog.Flow) error {
	var names []string
	for _, flow := range flows {
		if _, isFixed := flow.Graph.FixedVars[name]; isFixed {
			return fmt.Errorf("a setting of the flow %s reads vars.%s when it is loaded, so that cannot differ between users", flow.Graph.Name, name)
		}
		for _, v := range flow.Graph.Vars {
			names = append(names, v.Name)
		}
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("no flow has the var %q%s", name, spell.Hint(name, names))
	}
	return nil
}
