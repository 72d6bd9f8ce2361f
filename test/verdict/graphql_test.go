package verdict_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/test/verdict/shop"
)

const (
	mutation     = `mutation Order($item: String!, $qty: Int!) { order(item: $item, qty: $qty) { id } }`
	graphQLOrder = `{"query":"` + mutation + `","operationName":"Order","variables":{"item":"book","qty":2}}`
)

// alwaysOK puts a front before the shop that answers 200 to all, in an envelope.
func alwaysOK(envelope func(status int, answer json.RawMessage) shop.Fields) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPost {
				next.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(shop.JSON(http.StatusOK, envelope(answer.Code, answer.Body.Bytes())).Body)
		})
	}
}

// graphQL hands the shop the variables alone, and notes a request in which anything else was changed.
func graphQL(changed *atomic.Bool, errorOf func(code, message string) shop.Fields) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return editing(alwaysOK(func(status int, answer json.RawMessage) shop.Fields {
			if status < http.StatusBadRequest {
				return shop.Fields{"data": shop.Fields{"order": answer}}
			}
			code := map[int]string{http.StatusUnauthorized: "UNAUTHENTICATED", http.StatusBadRequest: "BAD_USER_INPUT"}[status]
			return errorOf(cmp.Or(code, "INTERNAL_SERVER_ERROR"), gjson.GetBytes(answer, "error.message").Str)
		})(next), func(r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			isSame := gjson.GetBytes(body, "query").Str == mutation && gjson.GetBytes(body, "operationName").Str == "Order"
			if gjson.ValidBytes(body) && !isSame {
				changed.Store(true)
			}
			r.Body = io.NopCloser(strings.NewReader(gjson.GetBytes(body, "variables").Raw))
		})
	}
}

func atTheTop(code, message string) shop.Fields {
	return shop.Fields{"data": nil, "errors": []shop.Fields{{"message": message, "extensions": shop.Fields{"code": code}}}}
}

func inThePayload(code, message string) shop.Fields {
	if code == "UNAUTHENTICATED" {
		return atTheTop(code, message)
	}
	return shop.Fields{"data": shop.Fields{"order": shop.Fields{"id": nil, "userErrors": []string{message}}}}
}

var _ = Describe("An API whose errors come in a 200", func() {
	style := shop.Style{Work: work, Busy: http.StatusConflict}
	for place, errorOf := range map[string]func(code, message string) shop.Fields{
		"at the top": atTheTop, "in the payload": inThePayload,
	} {
		var changed atomic.Bool
		await := crowd.add(visit{Style: style, body: graphQLOrder, in: graphQL(&changed, errorOf)}.run)
		It("passes unasked as GraphQL with its errors "+place+", and has only its variables changed", func() {
			Expect(await()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
			Expect(ids(await(), suite.Pass)).To(ContainElements("conflict.refused", "conflict.each-field", "scope.credentials"))
			Expect(changed.Load()).To(BeFalse())
		})
	}

	awaitBlind := crowd.add(visit{body: graphQLOrder, only: []string{"conflict"},
		in: func(next http.Handler) http.Handler {
			return graphQL(new(atomic.Bool), atTheTop)(ignoring("qty")(next))
		}}.run)
	It("fails as GraphQL if it ignores a variable", func() {
		Expect(roots(awaitBlind())).To(ConsistOf(HavePrefix("conflict.")))
		Expect(awaitBlind()).To(HaveField("Verdict", suite.Failed))
	})

	asUnion := func(code, message string) shop.Fields {
		if code == "UNAUTHENTICATED" {
			return atTheTop(code, message)
		}
		return shop.Fields{"data": shop.Fields{"order": shop.Fields{"__typename": "Problem", "message": message}}}
	}
	withUnion := visit{
		body: graphQLOrder, in: graphQL(new(atomic.Bool), asUnion), only: []string{"conflict.refused", "scope.credentials"},
	}
	awaitUnstated := crowd.add(withUnion.run)
	It("is told how to state the place of errors that went unrecognised", func() {
		Expect(resultOf(awaitUnstated(), "conflict.refused").Findings).To(
			ContainElement(HaveField("Got", ContainSubstring("errors.inSuccess"))))
	})

	withUnion.contract = "errors: {inSuccess: /data/order/__typename=Problem}"
	awaitStated := crowd.add(withUnion.run)
	It("keeps GraphQL's own errors if the contract states a further place", func() {
		Expect(ids(awaitStated(), suite.Pass)).To(ConsistOf("conflict.refused", "scope.credentials"))
	})

	withFlag := alwaysOK(func(status int, answer json.RawMessage) shop.Fields {
		return shop.Fields{"ok": status < http.StatusBadRequest, "result": answer}
	})
	for _, place := range []string{"/ok=false", "/result/error"} {
		contract := fmt.Sprintf("{errors: {inSuccess: %s}, conflict: {code: another}}", place)
		await := crowd.add(visit{Style: style, contract: contract, in: withFlag}.run)
		It("passes if the contract says that "+place+" shows one", func() {
			Expect(await()).To(And(HaveField("Verdict", suite.Passed), WithTransform(roots, BeEmpty())))
			Expect(ids(await(), suite.Pass)).To(ContainElement("conflict.answer"))
		})
	}
})
