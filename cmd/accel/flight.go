package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/signal"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"
	"go.uber.org/zap"

	"accel/memory"
	"accel/server/flightserver"
	"accel/server/query"
)

// drainTimeout is how long running queries get to finish after a signal. It is below the 30 seconds after which
// Kubernetes kills a pod by default.
const drainTimeout = 25 * time.Second

const dataDirUsage = "the `folder` of Parquet tables, outside which no plan reads"

// addQueryFlags adds the flags of every command that runs standalone plans.
func addQueryFlags(cmd *cobra.Command) {
	cmd.Flags().String("data-dir", "", dataDirUsage)
	cmd.Flags().String("memory", "2GiB", "the `size` past which queries spill to the temporary folder")
	cmd.Flags().String("cores", "all", "the most cores that one query uses, as a `number`")
}

func addFlightFlags(cmd *cobra.Command) {
	addQueryFlags(cmd)
	cmd.Flags().Int("max-queries", 8, "how many queries run at once, if memory allows")
	cmd.Flags().String("metrics-listen", "", "`HOST:PORT` for Prometheus, which reads /metrics")
	cmd.Flags().String("tls-cert", "", "a PEM `file` of the certificate chain")
	cmd.Flags().String("tls-key", "", "a PEM `file` of the private key")
	cmd.Flags().String("token", "", "the bearer token that clients must send; best set as ACCEL_TOKEN")
}

var sizePattern = regexp.MustCompile(`^(?i)(\d{1,6}) ?([mgt])(i?b)?$`)

func memoryOf(settings *viper.Viper) (int64, error) {
	if parts := sizePattern.FindStringSubmatch(settings.GetString("memory")); parts != nil {
		count, _ := strconv.ParseInt(parts[1], 10, 64)
		size := count << (20 + 10*strings.Index("mgt", strings.ToLower(parts[2])))
		if size >= flightserver.MinQueryMemory {
			return size, nil
		}
	}
	return 0, fmt.Errorf("--memory must be a size such as 512MiB or 4GiB, of at least %dMiB, not %q",
		flightserver.MinQueryMemory>>20, settings.GetString("memory"))
}

func coresOf(settings *viper.Viper) (int, error) {
	text, all := settings.GetString("cores"), runtime.GOMAXPROCS(0)
	if text == "all" {
		return all, nil
	} else if cores, err := strconv.Atoi(text); err == nil && cores > 0 {
		return min(cores, all), nil
	}
	return 0, fmt.Errorf("--cores must be a number of at least 1, or all, not %q", text)
}

func tablesOf(settings *viper.Viper) (tables query.Folder, err error) {
	if dir := settings.GetString("data-dir"); dir != "" {
		if tables, err = query.OpenFolder(dir); err != nil {
			err = fmt.Errorf("--data-dir: %w", err)
		}
	}
	return tables, err
}

func flightConfig(settings *viper.Viper, log *zap.Logger) (flightserver.Config, error) {
	config := flightserver.Config{
		MaxQueries: settings.GetInt("max-queries"), Token: strings.TrimSpace(settings.GetString("token")), Log: log,
	}
	if config.MaxQueries < 1 {
		return config, fmt.Errorf("--max-queries must be a number of at least 1, not %q",
			settings.GetString("max-queries"))
	}
	if cert, key := settings.GetString("tls-cert"), settings.GetString("tls-key"); cert != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return config, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	var tablesErr, memoryErr, coresErr error
	config.Tables, tablesErr = tablesOf(settings)
	config.Memory, memoryErr = memoryOf(settings)
	config.Cores, coresErr = coresOf(settings)
	return config, cmp.Or(tablesErr, memoryErr, coresErr)
}

// listenSafely listens on a TCP address. It refuses any address but loopback unless both TLS and a token are
// configured.
func listenSafely(flag, address string, config flightserver.Config) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() && (config.TLS == nil || config.Token == "") {
		return nil, fmt.Errorf("--%s: %q is not a loopback address, which needs --tls-cert, --tls-key and --token",
			flag, address)
	}
	return net.ListenTCP("tcp", resolved)
}

func serveFlight(cmd *cobra.Command, settings *viper.Viper, log *zap.Logger) error {
	scheme, address, _ := strings.Cut(settings.GetString("listen"), "://")
	config, err := flightConfig(settings, log)
	if err != nil {
		return err
	}
	if want := map[bool]string{false: "grpc", true: "grpc+tls"}[config.TLS != nil]; scheme != want {
		return errors.New(
			"--listen must be unix://PATH, grpc://HOST:PORT, or with --tls-cert and --tls-key, grpc+tls://HOST:PORT",
		)
	}
	listener, err := listenSafely("listen", address, config)
	if err != nil {
		return err
	}
	defer listener.Close()
	stopProfile, err := startProfiles(settings)
	if err != nil {
		return err
	}
	defer stopProfile()
	memory.SetPoolLimit(config.Memory)
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	flight, failed := flightserver.New(config), make(chan error, 2)
	if address := settings.GetString("metrics-listen"); address != "" {
		page, err := listenSafely("metrics-listen", address, config)
		if err != nil {
			return err
		}
		defer page.Close()
		if config.TLS != nil {
			page = tls.NewListener(page, config.TLS)
		}
		go func() { failed <- (&http.Server{Handler: flight.Metrics(), ReadTimeout: 10 * time.Second}).Serve(page) }()
		fmt.Fprintf(cmd.OutOrStdout(), "metrics on %s\n", page.Addr())
	}
	go func() { failed <- flight.Serve(listener) }()
	fmt.Fprintf(cmd.OutOrStdout(), "ready on %s://%s\n", scheme, listener.Addr())
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	// A second signal cancels the running queries without waiting for drainTimeout.
	draining, hurry := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer hurry()
	defer time.AfterFunc(drainTimeout, hurry).Stop()
	flight.Stop(draining)
	return err
}
