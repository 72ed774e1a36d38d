package valkey

import (
	"context"
	"fmt"
	"net"

	"github.com/redis/go-redis/v9"
)

// dialQuietly turns a failed dial into a connection that fails. go-redis would
// print each one, through a logger that is global and so not ours to replace, and
// the lanes report an outage once.
func dialQuietly(options *redis.Options) {
	dial := redis.NewDialer(options)
	options.Dialer = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			unused, _ := net.Pipe()
			// It unwraps a handshake's error once, which would drop the address.
			conn = failedConn{unused, fmt.Errorf("%w", err)}
		}
		return conn, nil
	}
}

type failedConn struct {
	net.Conn
	err error
}

func (c failedConn) Read([]byte) (int, error)  { return 0, c.err }
func (c failedConn) Write([]byte) (int, error) { return 0, c.err }
