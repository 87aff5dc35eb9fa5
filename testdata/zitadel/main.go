// Zitadel serves the example provider of zitadel/oidc on loopback, and prints its
// URL. Its clients are "adapter" and "api", whose secret is "secret"; the one
// argument is their redirect URI.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// namingAudience adds aud to the answers of introspection. The example leaves it
// out, but answers only a client that is in the token's audience.
type namingAudience struct{ *storage.Storage }

func (s namingAudience) SetIntrospectionFromToken(ctx context.Context, answer *oidc.IntrospectionResponse, tokenID, subject, clientID string) error {
	if err := s.Storage.SetIntrospectionFromToken(ctx, answer, tokenID, subject, clientID); err != nil {
		return err
	}
	answer.Audience = oidc.Audience{clientID}
	return nil
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	issuer := "http://" + listener.Addr().String()
	storage.RegisterClients(storage.WebClient("adapter", "secret", os.Args[1]), storage.WebClient("api", "secret", os.Args[1]))
	store := namingAudience{storage.NewStorage(storage.NewUserStore(issuer))}
	handler := exampleop.SetupServer(issuer, store, nil, false, op.WithCustomAuthEndpoint(op.NewEndpoint("oauth/authorize")))
	fmt.Println(issuer)
	log.Fatal(http.Serve(listener, handler))
}
