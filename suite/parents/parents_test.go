package parents_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/suite/parents"
)

func TestParents(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "parents")
}

// document makes one from lines such as "POST /pets body: {…}". After the route come members of the operation, in
// which "body: X" stands for a request's example, and "gives: X" for that of a 201.
func document(lines ...string) *spec.Document {
	GinkgoHelper()
	var order []string
	paths := map[string][]string{}
	for _, line := range lines {
		parts := append(strings.SplitN(line, " ", 3), "")
		var members []string
		for member := range strings.SplitSeq(parts[2], "; ") {
			if example, is := strings.CutPrefix(member, "body: "); is {
				member = "requestBody: {content: {application/json: {example: " + example + "}}}"
			} else if example, is := strings.CutPrefix(member, "gives: "); is {
				member = "responses: {'201': {content: {application/json: {example: " + example + "}}}}"
			}
			members = append(members, member)
		}
		if paths[parts[1]] == nil {
			order = append(order, parts[1])
		}
		paths[parts[1]] = append(paths[parts[1]], strings.ToLower(parts[0])+": {"+strings.Join(members, ", ")+"}")
	}
	var text strings.Builder
	text.WriteString("openapi: 3.0.3\npaths:\n")
	for _, path := range order {
		fmt.Fprintf(&text, "  '%s': {%s}\n", path, strings.Join(paths[path], ", "))
	}
	read, err := spec.ParseDocument("api.yaml", []byte(text.String()), spec.LoadOptions{})
	Expect(err).NotTo(HaveOccurred())
	return read
}

func operation(d *spec.Document, line string) *spec.Operation {
	GinkgoHelper()
	found, err := d.Operation(strings.Join(strings.Fields(line)[:2], " "))
	Expect(err).NotTo(HaveOccurred())
	return found
}

// requests writes a plan as its requests, with their values. The suite must accept it.
func requests(plan parents.Plan) string {
	GinkgoHelper()
	target := plan.Target
	target.URL = "http://127.0.0.1:1"
	Expect(suite.NewPlan(suite.Config{Targets: []suite.Target{target}, Quick: true})).Error().NotTo(HaveOccurred())
	var lines []string
	last := suite.Step{Operation: target.Operation, Params: target.Params, Fields: target.Fields}
	for _, step := range append(target.Setup, last) {
		line, values := step.URL, map[string]string{}
		if step.Operation != nil {
			line = step.Operation.Path
		}
		maps.Copy(values, step.Params)
		maps.Copy(values, step.Fields)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if variable := "{" + name + "}"; strings.Contains(step.Operation.Path, variable) && step.Params[name] != "" {
				line = strings.Replace(line, variable, step.Params[name], 1)
				if step.Fields[name] == "" {
					continue
				}
			}
			line += " " + name + "=" + values[name]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, " > ")
}

// planLast plans the last of a document's lines.
func planLast(target suite.Target, lines ...string) (parents.Plan, error) {
	GinkgoHelper()
	d := document(lines...)
	target.Operation = operation(d, lines[len(lines)-1])
	return parents.New(d, parents.Options{}).Plan(target)
}

func makes(want string, lines ...string) {
	GinkgoHelper()
	plan, err := planLast(suite.Target{}, lines...)
	Expect(err).NotTo(HaveOccurred())
	Expect(requests(plan)).To(Equal(want))
}

func linkTo(link string) string { return "responses: {'201': {links: {next: " + link + "}}}" }

var _ = DescribeTable("A path's ids are made", makes,
	Entry("several levels deep, whatever the variables are called",
		"/shops > /shops/{{shop/id}}/orders > /shops/{{shop/id}}/orders/{{order/id}}/cancel",
		"POST /shops", "POST /shops/{id}/orders", "POST /shops/{shop}/orders/{id}/cancel"),
	Entry("from a path in the plural", "/people > /person/{{person/id}}:greet", "POST /people", "POST /person/{id}:greet"),
	Entry("from a path that says create", "/vendors/create > /vendors/{{vendor/id}}",
		"POST /vendors/create", "PATCH /vendors/{id}"),
	Entry("from a sandbox's helper", "/test_helpers/disputes > /disputes/{{dispute/id}}/close",
		"POST /test_helpers/disputes", "POST /disputes/{id}/close"),
	Entry("from the real operation, if there are both", "/cards > /test_helpers/cards/{{card/id}}/ship",
		"POST /test_helpers/cards", "POST /cards", "POST /test_helpers/cards/{id}/ship"),
	Entry("by the variable's name", "/customers > /portal/{{customer/id}}/open",
		"POST /customers", "POST /portal/{customerId}/open"),
	Entry("by a name that ends in key", "/projects > /flags/{{project/key}}",
		"POST /projects gives: {key: a}", "POST /flags/{projectKey} operationId: createFlag"),
	Entry("from elsewhere, beneath a new thing", "/teams > /users > /teams/{{team/id}}/users/{{user/id}}",
		"POST /teams", "POST /users", "DELETE /teams/{team}/users/{id}"),
	Entry("for the first kind that can be created", "/invoices > /invoices/{{invoice/id}}/notes", "POST /invoices",
		"POST /{kind}/{id}/notes parameters: [{name: kind, in: path, schema: {enum: [disputes, invoices]}}]"),
	Entry("with a new name, where the caller chooses it", "/v2/{{unique}} > /v2/{{unique}}/tags/{{unique}}",
		"POST /v2/{book} summary: Create a book", "DELETE /v2/{book}/tags/{key}"),
	Entry("with a new id of the right form", "/docs/{{uuid}}",
		"PUT /docs/{id} gives: {}; parameters: [{name: id, in: path, schema: {type: string, format: uuid}}]"),
	Entry("in a query too", "/accounts > /payouts account_id={{account/id}}",
		"POST /accounts", "POST /payouts parameters: [{name: account_id, in: query, required: true}]"),
)

var _ = DescribeTable("An id is read from an answer", func(variable, answer, pointer string) {
	makes("/orders > /orders/{{order"+pointer+"}}/pay", "POST /orders "+answer, "POST /orders/{"+variable+"}/pay")
},
	Entry("in an envelope", "id", "gives: {request_id: a, data: {id: 1}}", "/data/id"),
	Entry("under the thing's noun", "order_id", "gives: {customer: {id: 2}, order: {id: 1}}", "/order/id"),
	Entry("with the noun in its name", "id", "gives: {customerId: 2, orderId: 1}", "/orderId"),
	Entry("under the variable's name", "orderNumber", "gives: {id: 1, number: A1}", "/number"),
	Entry("by its schema", "id", "responses: {'200': {content: {application/json: {schema: {allOf: "+
		"[{properties: {result: {properties: {uuid: {type: string}}}}}]}}}}}", "/result/uuid"),
	Entry("by its Location", "id",
		"responses: {'201': {headers: {Location: {}}, content: {application/json: {example: {ok: true}}}}}", "/id"),
)

var _ = DescribeTable("A link", makes,
	Entry("names the creator and the id", "/checkout > /carts/{{cart/cart/token}}/pay",
		"POST /checkout operationId: createCart; "+
			linkTo("{operationId: pay, parameters: {path.ref: '$response.body#/cart/token'}}"),
		"POST /carts/{ref}/pay operationId: pay"),
	Entry("to a read holds for the whole collection",
		"/orders > /orders/{{order/id}}/authorize > /holds/{{hold/authorizations/0/id}}/void",
		"POST /orders", "GET /holds/{id}", "POST /orders/{id}/authorize "+
			linkTo("{operationRef: '#/paths/~1holds~1%7Bid%7D/get', parameters: {id: '$response.body#/authorizations/0/id'}}"),
		"POST /holds/{id}/void"),
	Entry("leads into a body", "/quotes > /trades offer={{quote/id}}",
		"POST /quotes "+linkTo("{operationId: trade, requestBody: {offer: '$response.body#/id'}}"),
		"POST /trades operationId: trade; body: {offer: x}"),
)

var _ = DescribeTable("A body's ids are made", makes,
	Entry("at any depth, and shared by the steps",
		"/sites > /orders site_id={{site/id}} > /refunds order.id={{order/id}} where.siteId={{site/id}}",
		"POST /sites", "POST /orders body: {site_id: 4}", "POST /refunds body: {order: {id: 9}, where: {siteId: 4}}"),
	Entry("one for each role",
		"/accounts > /accounts > /accounts/{{account/id}}/transfers "+
			"account_id={{account/id}} to_account_id={{to_account/id}}",
		"POST /accounts", "POST /accounts/{id}/transfers body: {account_id: 1, to_account_id: 1}"),
	Entry("one for each value of a list", "/tags > /tags > /notes tag_ids.0={{tag/id}} tag_ids.1={{tag2/id}}",
		"POST /tags", "POST /notes body: {tag_ids: [1, 2]}"),
	Entry("by a bare noun, if the paths call it so", "/customers > /invoices customer={{customer/id}}", "POST /customers",
		"GET /customers/{customer}", "POST /messages", "GET /messages/{id}",
		"POST /invoices body: {customer: c, message: hi}"),
	Entry("by the type beside it", "/orders > /holds target_id={{order/id}}",
		"POST /orders", "POST /holds body: {target_type: order, target_id: 1}"),
	Entry("but not those of other systems or namespaces", "/notes", "POST /orders", "POST /issuing/cards", "POST /login",
		"POST /notes body: {external_order_id: a, card_id: b, login_id: c, metadata: {order_id: d}}"),
	Entry("and a creator gets a new id, in place of the example's", "/pets id={{number}} > /pets/{{pet/id}}/feed",
		"POST /pets gives: {id: 10}; requestBody: {content: {application/json: "+
			"{example: {id: 10}, schema: {properties: {id: {type: integer}}}}}}", "POST /pets/{petId}/feed"),
	Entry("or a new name", "/users username={{unique}} > /users/{{unique}}/ban",
		"POST /users body: {username: ann}", "POST /users/{username}/ban"),
	Entry("and an update changes a new thing", "/pets > /pets id={{pet/id}}", "POST /pets", "PUT /pets body: {id: 10}"),
	Entry("the same as in its path", "/pets > /pets/{{pet/id}} pet.id={{pet/id}}",
		"POST /pets", "PUT /pets/{pet_id} body: {pet: {id: 10}}"),
)

var _ = DescribeTable("No id is taken from", func(lines ...string) {
	_, err := planLast(suite.Target{}, append(lines, "POST /users/{id}/ban operationId: ban")...)
	Expect(err).To(MatchError(HavePrefix("needs --param id=VALUE, or a --setup, since ")))
},
	Entry("an example", "GET /users/{id} parameters: [{name: id, in: path, example: 7}]"),
	Entry("a list", "GET /users "+linkTo("{operationId: ban, parameters: {id: '$response.body#/id'}}")),
	Entry("a search", "POST /users operationId: searchUsers"),
	Entry("a list in an answer",
		"POST /people "+linkTo("{operationId: ban, parameters: {id: '$response.body#/data/0/id'}}")),
	Entry("a get-or-create, by its id", "POST /users operationId: getOrCreateUser"),
	Entry("the same, by its summary", "POST /users summary: Create or update a user"),
	Entry("the same, by its description", "POST /users description: Makes a user or returns the existing one."),
	Entry("an update of the caller", "POST /user"),
	Entry("an update", "PUT /users/{id}", "PATCH /users"),
	Entry("a job's answer", "POST /users responses: {'202': {content: {application/json: {example: {id: 1}}}}}"),
	Entry("an operation that creates something else", "POST /users/create_invite gives: {id: 1}"),
	Entry("a collection of the same name elsewhere", "POST /admin/users"),
	Entry("a thing that the answer only mentions", "POST /users gives: {manager: {id: 1}}"),
	Entry("a link to such a thing",
		"POST /orders "+linkTo("{operationId: ban, parameters: {id: '$response.body#/user_id'}}")),
)

var _ = Describe("An id in a body that nothing creates", func() {
	DescribeTable("stays", func(body, name string) {
		plan, err := planLast(suite.Target{}, "GET /products/{id}", "GET /charges/{id}", "POST /orders body: "+body)
		Expect(err).NotTo(HaveOccurred())
		Expect(plan).To(And(HaveField("Kept", ConsistOf(name)), HaveField("Target.Fields", BeEmpty())))
	},
		Entry("if it is only mentioned", "{product_id: 1}", "product_id"),
		Entry("if it names nothing", "{charge_id: '<CHARGE>'}", "charge_id"))

	DescribeTable("must be given", func(line, name string) {
		lines := []string{"GET /products/{id}", "GET /charges/{id}", line}
		Expect(planLast(suite.Target{}, lines...)).Error().To(MatchError(HavePrefix("needs --param " + name + "=VALUE")))
		plan, err := planLast(suite.Target{Params: map[string]string{name: "mine"}}, lines...)
		Expect(err).NotTo(HaveOccurred())
		Expect(requests(plan)).To(HaveSuffix(name + "=mine"))
	},
		Entry("if the request may act on it", "POST /refunds body: {charge_id: ch_1}", "charge_id"),
		Entry("in an object too", "POST /refunds body: {charge: {id: ch_1}}", "charge.id"),
		Entry("if the path is about such things", "POST /products/retire body: {product_id: 1}", "product_id"))
})

var _ = Describe("What the user gives", func() {
	lines := []string{
		"POST /customers operationId: createCustomer", "POST /shops", "POST /shops/{id}/orders body: {customer_id: 1}",
		"POST /shops/{shop}/orders/{order}/pay body: {customer_id: 1}",
	}
	given := func(name, value string) suite.Target { return suite.Target{Params: map[string]string{name: value}} }

	DescribeTable("is used", func(target suite.Target, want string) {
		plan, err := planLast(target, lines...)
		Expect(err).NotTo(HaveOccurred())
		Expect(requests(plan)).To(Equal(want))
		Expect(plan.Used).To(ConsistOf(slices.Collect(maps.Keys(target.Params))))
	},
		Entry("for an outer parent", given("shop", "7"), "/customers > /shops/7/orders customer_id={{customer/id}} > "+
			"/shops/7/orders/{{order/id}}/pay customer_id={{customer/id}}"),
		Entry("in each body", given("customer_id", "8"), "/shops > /shops/{{shop/id}}/orders customer_id=8 > "+
			"/shops/{{shop/id}}/orders/{{order/id}}/pay customer_id=8"),
		Entry("as the body",
			suite.Target{Body: []byte(`{"customer_id":3}`), Params: map[string]string{"shop": "1", "order": "2"}},
			"/shops/1/orders/2/pay"),
	)

	It("gets no new parent above it", func() {
		_, err := planLast(given("order", "7"), lines...)
		Expect(err).To(MatchError(HavePrefix("needs --param shop=VALUE,")))
	})

	It("is all the set-up that there is", func() {
		Expect(planLast(suite.Target{Setup: []suite.Step{{URL: "/x"}}}, lines...)).Error().To(
			MatchError(ContainSubstring("its set-up is given")))
	})

	It("may forbid a creator, at any depth", func() {
		d := document(lines...)
		planner := parents.New(d, parents.Options{Never: d.Operations[:1]})
		Expect(planner.Plan(suite.Target{Operation: d.Operations[3], Body: []byte("{}")})).Error().To(MatchError(
			"needs --param order=VALUE, or a --setup, since POST /shops/{id}/orders needs customer_id, " +
				"and createCustomer, which creates one, is skipped"))
	})

	It("replaces a creator's sample and set-up", func() {
		d := document(lines...)
		sample := suite.Target{
			Operation: d.Operations[2], Body: []byte(`{"who":"{{setup/id}}"}`), Setup: []suite.Step{{URL: "/guests"}},
		}
		plan, err := parents.New(d, parents.Options{Samples: []suite.Target{sample}}).Plan(
			suite.Target{Operation: d.Operations[3], Body: []byte("{}")})
		Expect(err).NotTo(HaveOccurred())
		Expect(requests(plan)).To(Equal(
			"/shops > /guests > /shops/{{shop/id}}/orders > /shops/{{shop/id}}/orders/{{order/id}}/pay"))
		Expect(plan.Target.Setup[2].Body).To(Equal(sample.Body))
	})
})

var _ = It("shows a new name in the plan, also for a variable that sounds secret", func() {
	plan, err := planLast(suite.Target{URL: "http://127.0.0.1:1"}, "PUT /flags/{key} operationId: createFlag")
	Expect(err).NotTo(HaveOccurred())
	Expect(suite.NewPlan(suite.Config{Targets: []suite.Target{plan.Target}})).To(
		HaveField("Targets", ConsistOf(HaveField("URL", HaveSuffix("/flags/{{unique}}")))))
})

var _ = It("has an id watched unless it is counted within a new parent", func() {
	plan, err := planLast(suite.Target{}, "POST /repos", "POST /repos/{id}/issues", "POST /repos/{repo}/issues/{id}/close")
	Expect(err).NotTo(HaveOccurred())
	Expect(plan.Target.Setup).To(HaveExactElements(HaveField("NewID", "/id"), HaveField("NewID", "")))
})

var _ = It("ends on any graph of bodies, with a plan in which no example's id is left", func() {
	random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
	noun := func(i int) string { return fmt.Sprintf("thing%c", 'a'+i) }
	for range 10 {
		var lines []string
		const kinds = 18
		for i := range kinds {
			ids := map[string]bool{}
			for range random.IntN(3) {
				if other := random.IntN(kinds); other != i {
					ids[noun(other)+"_id: 1"] = true
				}
			}
			body := strings.Join(slices.Sorted(maps.Keys(ids)), ", ")
			lines = append(lines, fmt.Sprintf("POST /%ss body: {%s}", noun(i), body), fmt.Sprintf("GET /%ss/{id}", noun(i)))
		}
		d := document(lines...)
		planner := parents.New(d, parents.Options{})
		for _, o := range d.Operations {
			plan, err := planner.Plan(suite.Target{Operation: o})
			if err != nil {
				Expect(err).To(MatchError(HavePrefix("needs --param")))
				continue
			}
			for _, step := range append(plan.Target.Setup, suite.Step{Operation: o, Fields: plan.Target.Fields}) {
				samples, err := step.Operation.Samples()
				Expect(err).NotTo(HaveOccurred())
				Expect(step.Fields).To(HaveLen(strings.Count(string(samples[0].Body), "_id")))
			}
		}
	}
})
