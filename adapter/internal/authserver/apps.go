package authserver

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"restmcp/adapter/internal/store"
)

const sessionLife = 15 * time.Minute

type appsView struct {
	Person      string // "" if nobody is signed in
	Connections []Connection
	Problem     string
}

func (s *Server) sessionID(c echo.Context) string {
	cookie, err := c.Cookie(s.cookieName("session"))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// sessionKey keeps a session from counting at another server that shares the store.
func (s *Server) sessionKey(id string) string { return canonical(s.resource) + " " + id }

// visitor returns the subject who is signed in to the page, or "".
func (s *Server) visitor(c echo.Context) (string, error) {
	session, err := s.sessions.Get(contextOf(c), s.sessionKey(s.sessionID(c)))
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return session.Value, err
}

// showApps is the page of connected apps, or its sign-in.
func (s *Server) showApps(c echo.Context) error {
	subject, err := s.visitor(c)
	if err != nil {
		return err
	}
	view := appsView{Person: nameOf(subject)}
	if subject != "" {
		records, err := s.grants.OwnedBy(contextOf(c), subject)
		if err != nil {
			return err
		}
		view.Connections = connectionsOf(s.ownOnly(records))
	}
	return s.render(c, http.StatusOK, "apps", view)
}

// ownOnly leaves out pending grants, and those of another server that shares the
// store, where the same subject may be someone else.
func (s *Server) ownOnly(records []store.Record[grant]) []store.Record[grant] {
	var own []store.Record[grant]
	for _, r := range records {
		if s.honours(r.Value.Binding) && r.Value.RefreshHash != "" {
			own = append(own, r)
		}
	}
	return own
}

// changeApps takes the page's forms.
func (s *Server) changeApps(c echo.Context) error {
	form, err := parameters(c)
	switch {
	case err != nil:
		return err
	case form.Has("disconnect"):
		err = s.disconnect(c, form.Get("disconnect"))
	case form.Has("sign_out"):
		s.setCookie(c, s.cookieName("session"), "", -time.Second)
		err = s.sessions.Delete(contextOf(c), s.sessionKey(s.sessionID(c)))
	default:
		return s.signInToApps(c, form.Get("api_key"))
	}
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, s.path("apps"))
}

func (s *Server) signInToApps(c echo.Context, key string) error {
	if s.provider != nil {
		if err := s.limit(c, "sign-in requests", attemptsPerMinute, time.Minute); err != nil {
			return err
		}
		id, err := s.begin(c, nil)
		if err != nil {
			return err
		}
		return s.leaveForProvider(c, id)
	}
	who, err := s.signInWithKey(c, key, nil)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return s.render(c, refusal.Status, "apps", appsView{Problem: refusal.Message})
	} else if err != nil {
		return err
	}
	return s.openSession(c, who.subject)
}

func (s *Server) openSession(c echo.Context, subject string) error {
	id := secret()
	if err := s.sessions.Insert(contextOf(c), s.sessionKey(id), "", subject, s.Now().Add(sessionLife)); err != nil {
		return err
	}
	s.setCookie(c, s.cookieName("session"), id, sessionLife)
	s.audit(c, "signed_in", subject, "")
	return c.Redirect(http.StatusSeeOther, s.path("apps"))
}

func (s *Server) disconnect(c echo.Context, grantID string) error {
	subject, err := s.visitor(c)
	if err != nil {
		return err
	}
	if subject == "" {
		return &oauthError{http.StatusForbidden, "access_denied", "You are no longer signed in, so the app is still connected. Reload the page of connected apps and sign in again."}
	}
	g, err := s.findGrant(contextOf(c), grantID)
	if err == nil && g.Subject == subject {
		err = s.end(contextOf(c), &g, "revoked")
	}
	if errors.Is(err, errEnded) {
		return nil
	}
	return err
}
