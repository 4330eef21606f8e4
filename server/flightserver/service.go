package flightserver

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// planAction is the Flight action that says which parts of a plan can run. Its body is a plan, and its result is a
// query.Explanation in JSON.
const planAction = "Plan"

// flightService wraps the Flight SQL service. It adds the calls that run a query, and planAction.
type flightService struct {
	flight.FlightServer
	server *Server
}

// DoGet runs the plan in a ticket. The query runs on the call's own goroutine, so a slow client slows the query down
// instead of making results pile up.
func (s *flightService) DoGet(request *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	t, ok := ticketOf(request)
	if !ok {
		return s.FlightServer.DoGet(request, stream)
	}
	l := newClientStream(stream.Context(), stream)
	defer l.cancel(nil)
	defer s.server.tickets.track(t.id, l)()
	q, err := s.server.prepareWhole(l.ctx, t.plan)
	if err != nil {
		return err
	}
	return s.server.run(q, l)
}

// DoExchange runs a plan on batches that the client sends. The plan is the command in the first message's descriptor.
func (s *flightService) DoExchange(stream flight.FlightService_DoExchangeServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if len(first.GetFlightDescriptor().GetCmd()) == 0 {
		return errors.New("the descriptor of an exchange must be a command that holds a Substrait plan")
	}
	l := newClientStream(stream.Context(), stream)
	defer l.cancel(nil)
	q, err := s.server.prepareWhole(l.ctx, first.GetFlightDescriptor().GetCmd())
	if err != nil {
		return err
	}
	if len(q.Adapters()) == 0 {
		return s.server.run(q, l)
	}
	l.listen(first, stream)
	if err := s.server.run(q, l); err != nil {
		return err
	}
	return l.drain()
}

// DoAction implements flight.FlightServer.
func (s *flightService) DoAction(action *flight.Action, stream flight.FlightService_DoActionServer) error {
	if action.GetType() != planAction {
		return s.FlightServer.DoAction(action, stream)
	}
	q, err := s.server.prepare(stream.Context(), action.GetBody())
	if err != nil {
		return err
	}
	explanation, err := q.Explain()
	if err != nil {
		return err
	}
	body, err := json.Marshal(explanation)
	if err != nil {
		return err
	}
	return stream.Send(&flight.Result{Body: body})
}

// ListActions implements flight.FlightServer.
func (s *flightService) ListActions(_ *flight.Empty, stream flight.FlightService_ListActionsServer) error {
	for _, action := range []*flight.ActionType{
		{
			Type:        planAction,
			Description: "Returns, as JSON, the native fragments of a Substrait plan and the reasons for the rest.",
		},
		{Type: flightsql.CreatePreparedSubstraitPlanActionType}, {Type: flightsql.ClosePreparedStatementActionType},
		{Type: flight.CancelFlightInfoActionType},
	} {
		if err := stream.Send(action); err != nil {
			return err
		}
	}
	return nil
}

// ticket is a plan, and an id by which its run can be cancelled.
type ticket struct {
	id   ticketID
	plan []byte
}

type ticketID [16]byte

// handleVersion is the format version of a handle, the opaque bytes that a client gets in a ticket or for a prepared
// statement and later sends back. It is the handle's first byte.
const handleVersion = 1

func newTicket(plan []byte) (*flight.Ticket, error) {
	var id ticketID
	_, _ = rand.Read(id[:]) // crypto/rand.Read never returns an error.
	encoded, err := flightsql.CreateStatementQueryTicket(slices.Concat([]byte{handleVersion}, id[:], plan))
	return &flight.Ticket{Ticket: encoded}, err
}

func ticketOf(encoded *flight.Ticket) (t ticket, ok bool) {
	statement, err := flightsql.GetStatementQueryTicket(&flight.Ticket{Ticket: encoded.GetTicket()})
	if err != nil {
		return t, false
	}
	handle := statement.GetStatementHandle()
	if len(handle) <= len(t.id) || handle[0] != handleVersion {
		return t, false
	}
	return ticket{id: ticketID(handle[1:]), plan: handle[1+len(t.id):]}, true
}

var errCancelled = status.Error(codes.Canceled, "the query was cancelled")

// tickets tracks the running queries by ticket, so that they can be cancelled. It also remembers the most recently
// cancelled tickets, because a cancellation can arrive before the DoGet that it is meant for.
type tickets struct {
	mu        sync.Mutex
	running   map[*clientStream]ticketID
	cancelled []ticketID
}

const rememberedTickets = 1024

func (t *tickets) track(id ticketID, l *clientStream) (forget func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if slices.Contains(t.cancelled, id) {
		l.cancel(errCancelled)
	}
	t.running[l] = id
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.running, l)
	}
}

func (t *tickets) cancel(id ticketID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancelled = append(t.cancelled[max(len(t.cancelled)+1-rememberedTickets, 0):], id)
	for l, running := range t.running {
		if running == id {
			l.cancel(errCancelled)
		}
	}
}
