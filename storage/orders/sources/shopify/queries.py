"""The GraphQL documents that the Shopify adapter sends."""

API_VERSION = "2026-10"
PAGE_SIZE = 10  # With its items and fulfillments, a page stays under Shopify's limit of 1,000 points per query.

# Amounts are in the currency that the customer paid in, because a refund must use that currency.
_MONEY_FIELDS = "{ presentmentMoney { amount currencyCode } }"
_PAGE_INFO = "pageInfo { hasNextPage endCursor }"
_ITEM_FIELDS = f"""{{
  nodes {{
    id title variantTitle quantity currentQuantity unfulfilledQuantity restockable customAttributes {{ key value }}
    originalTotalSet {_MONEY_FIELDS}
    discountAllocations {{ allocatedAmountSet {_MONEY_FIELDS} }}
    taxLines {{ priceSet {_MONEY_FIELDS} }}
  }}
  {_PAGE_INFO}
}}"""

ORDERS_QUERY = f"""query Orders($search: String, $after: String) {{
  orders(first: {PAGE_SIZE}, query: $search, after: $after, sortKey: CREATED_AT, reverse: true) {{
    nodes {{
      id name createdAt cancelledAt displayFinancialStatus displayFulfillmentStatus email phone taxesIncluded
      totalPriceSet {_MONEY_FIELDS} currentTotalPriceSet {_MONEY_FIELDS}
      totalReceivedSet {_MONEY_FIELDS} totalRefundedSet {_MONEY_FIELDS}
      transactions(first: 50) {{ kind status gateway manualPaymentGateway }}
      refunds(first: 1) {{ id }}
      customer {{ displayName defaultPhoneNumber {{ phoneNumber }} }}
      billingAddress {{ name phone countryCodeV2 }}
      shippingAddress {{
        name firstName lastName phone countryCodeV2 address1 address2 city province provinceCode zip
      }}
      fulfillments(first: 10) {{
        status displayStatus deliveredAt estimatedDeliveryAt trackingInfo(first: 3) {{ company number url }}
      }}
      lineItems(first: 5) {_ITEM_FIELDS}
    }}
    {_PAGE_INFO}
  }}
}}"""

MORE_ITEMS_QUERY = f"""query MoreItems($id: ID!, $after: String) {{
  order(id: $id) {{ lineItems(first: 50, after: $after) {_ITEM_FIELDS} }}
}}"""

CUSTOMERS_QUERY = "query Customers($search: String) { customers(first: 10, query: $search) { nodes { id } } }"

SHOP_QUERY = "query Shop { ordersCount(limit: null) { count } currentAppInstallation { accessScopes { handle } } }"

_REFUND_FIELDS = f"note createdAt transactions(first: 5) {{ nodes {{ status amountSet {_MONEY_FIELDS} }} }}"

REFUNDS_QUERY = f"""query Refunds($id: ID!) {{
  order(id: $id) {{
    refunds(first: 100) {{
      {_REFUND_FIELDS} refundLineItems(first: 100) {{ nodes {{ quantity lineItem {{ id }} }} }}
    }}
  }}
}}"""

REFUNDABLE_QUERY = f"""query Refundable($id: ID!, $lines: [RefundLineItemInput!], $includesShipping: Boolean) {{
  order(id: $id) {{
    fullRefund: suggestedRefund(suggestFullRefund: true) {{
      suggestedTransactions {{
        gateway parentTransaction {{ id manualPaymentGateway }} maximumRefundableSet {_MONEY_FIELDS}
      }}
    }}
    lineRefund: suggestedRefund(refundLineItems: $lines, refundShipping: $includesShipping) {{
      amountSet {_MONEY_FIELDS} shipping {{ amountSet {_MONEY_FIELDS} }}
    }}
  }}
}}"""

RESTOCK_QUERY = """query Restock($id: ID!, $lines: [RefundLineItemInput!]) {
  order(id: $id) {
    suggestedRefund(refundLineItems: $lines) {
      refundLineItems { quantity restockType lineItem { id } location { id } }
    }
  }
}"""

REFUND_MUTATION = f"""mutation Refund($input: RefundInput!, $key: String!) {{
  refundCreate(input: $input) @idempotent(key: $key) {{
    refund {{ {_REFUND_FIELDS} }} userErrors {{ field message }}
  }}
}}"""

CANCEL_MUTATION = """mutation Cancel($id: ID!, $note: String, $shouldRefund: Boolean!) {
  orderCancel(
    orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: true, staffNote: $note,
    refundMethod: { originalPaymentMethodsRefund: $shouldRefund }
  ) { orderCancelUserErrors { code message } }
}"""

ADDRESS_MUTATION = """mutation Address($input: OrderInput!) {
  orderUpdate(input: $input) { order { id } userErrors { message } }
}"""

CANCELLED_QUERY = "query Cancelled($id: ID!) { order(id: $id) { cancelledAt } }"
