openapi: 3.1.0
info:
  title: Deskhand order API
  version: "1"
  description: |
    What a shop's back end serves so that Deskhand can read its orders, refund or cancel them and change their addresses.
    `ORDERS_SOURCE` is the base URL. Redirects are not followed.

    A read has 15 seconds and a reply may be up to 10 MB. `GET /orders?telegram_id=1` is called at start-up
    and once a minute. A read that gets 429 is repeated after `Retry-After`, if that is at most 3 seconds.
servers:
  - url: https://shop.example.com/deskhand
security:
  - token: []

paths:
  /orders/{number}:
    get:
      operationId: getOrder
      summary: One order
      description: |
        The number comes without a leading `#` or `№`. After a 404, Deskhand tries its other usual spellings, such
        as upper case.
      parameters:
        - $ref: "#/components/parameters/number"
      responses:
        "200":
          description: The order. One with another number is taken for a fault.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "404":
          description: There is no such order. Any other failure is read as an outage.

  /orders:
    get:
      operationId: findOrders
      summary: A customer's orders
      description: Exactly one parameter is sent.
      parameters:
        - name: telegram_id
          in: query
          schema: { type: integer, format: int64 }
        - name: phone
          in: query
          description: In E.164, with the plus encoded as `%2B`.
          schema: { type: string, examples: ["+79160000000"] }
        - name: email
          in: query
          description: Optional, for an operator's search. Compare it ignoring case.
          schema: { type: string }
        - name: name
          in: query
          description: Optional, for an operator's search. Match the buyers whose name has all of these words.
          schema: { type: string }
      responses:
        "400":
          description: The back end does not search by `email` or `name`. The operator is told so.
        "200":
          description: The orders. An empty list, not 404, if there are none or the shop keeps no Telegram ids.
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Order" }

  /orders/{number}/refund:
    post:
      operationId: refundOrder
      summary: Pay money back, after an operator has approved it
      parameters:
        - $ref: "#/components/parameters/number"
        - $ref: "#/components/parameters/key"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount, reason]
              properties:
                amount: { $ref: "#/components/schemas/Money" }
                reason: { type: string }
                items:
                  type: array
                  description: >-
                    Sent only for a refund of particular items, if they have ids. Pay `amount` even if it differs
                    from their price: an operator may have changed it.
                  items:
                    type: object
                    required: [id, quantity]
                    properties:
                      id: { type: string }
                      quantity: { type: number }
      responses:
        2XX: { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        default: { $ref: "#/components/responses/Unknown" }

  /orders/{number}/cancel:
    post:
      operationId: cancelOrder
      summary: Cancel an order, after an operator has approved it
      description: It is not expected to return money. If it does, report that in the order's `refunded`.
      parameters:
        - $ref: "#/components/parameters/number"
        - $ref: "#/components/parameters/key"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reason]
              properties:
                reason: { type: string }
      responses:
        2XX: { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        default: { $ref: "#/components/responses/Unknown" }

  /orders/{number}/address:
    post:
      operationId: changeAddress
      summary: Change the delivery address, after an operator has approved it
      description: Optional. After a 404 or 405, the change becomes an operator's task.
      parameters:
        - $ref: "#/components/parameters/number"
        - $ref: "#/components/parameters/key"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [address, reason]
              properties:
                address: { type: string, description: One line in the customer's words. }
                reason: { type: string }
      responses:
        2XX: { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        default: { $ref: "#/components/responses/Unknown" }

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The value of `ORDERS_TOKEN`.

  parameters:
    number:
      name: number
      in: path
      required: true
      schema: { type: string, maxLength: 100 }
    key:
      name: Idempotency-Key
      in: header
      required: true
      description: A repeat of a key must act once and answer as the first call did. It can come days later.
      schema: { type: string }

  responses:
    Done:
      description: It is done.
      content:
        application/json:
          schema:
            type: object
            required: [id]
            properties:
              id: { type: string }
    Refused:
      description: >-
        Nothing was done, and the operator sees `error`. 408, 409, 424, 425, 429 and 499 count as unknown instead.
        If your payment gateway fails and may have paid, answer 5XX.
      content:
        application/json:
          schema:
            type: object
            properties:
              error: { type: string }
    Unknown:
      description: It may have been done. Any further attempt carries the same key.

  schemas:
    Money:
      type: string
      pattern: '^\d+(\.\d+)?$'
      examples: ["4990.00"]
    Order:
      type: object
      description: Any field but `number` may also be null or left out, which means unknown.
      required: [number]
      properties:
        number: { type: string, examples: ["41000"] }
        status:
          type: string
          description: >-
            `pending`, `processing`, `shipped`, `delivered`, `cancelled`, `refunded`, or the shop's own word where
            none of these fits.
        created_at: { type: string, format: date-time }
        payment_status:
          enum: [unpaid, paid, partially_refunded, refunded, null]
          description: An unpaid order is offered no refund.
        is_paid_offline:
          type: boolean
          description: True if you cannot pay the money back, as with cash on delivery. A refund is then a task.
        total: { $ref: "#/components/schemas/Money", description: Before any refund. }
        refunded:
          $ref: "#/components/schemas/Money"
          description: Paid back so far. With it, a refund made outside Deskhand is not offered again.
        refunds:
          type: array
          items:
            type: object
            required: [amount]
            properties:
              amount: { $ref: "#/components/schemas/Money" }
              created_at: { type: string, format: date-time }
              idempotency_key: { type: [string, "null"], description: The key of the request that made it. }
        currency: { type: string, description: ISO 4217., examples: [RUB] }
        items:
          type: array
          items:
            type: object
            required: [name]
            properties:
              id: { type: string, description: Of this line in the order. }
              name: { type: string }
              options: { type: object, additionalProperties: { type: string }, examples: [{ Color: black }] }
              quantity: { type: number, default: 1, description: Including refunded units. }
              refunded_quantity: { type: [number, "null"] }
              price: { $ref: "#/components/schemas/Money", description: "Of one unit, with tax and after discounts." }
              category: { type: [string, "null"] }
        customer:
          type: object
          description: Whoever has this `phone` or `telegram_id` in Telegram is shown the order.
          properties:
            name: { type: [string, "null"] }
            phone: { type: [string, "null"], examples: ["+79160041000"] }
            email: { type: [string, "null"] }
            telegram_id: { type: [integer, "null"], format: int64 }
        address: { type: [string, "null"] }
        carrier: { type: [string, "null"] }
        tracking_number: { type: [string, "null"] }
        tracking_url: { type: [string, "null"], format: uri }
        eta: { type: [string, "null"], format: date }
        has_failed_delivery: { type: boolean, description: The carrier reported a failed delivery or attempt. }
        delivered_at: { type: [string, "null"], format: date-time }
