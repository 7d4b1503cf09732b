// A vending machine in SystemVerilog: an enum, and separate blocks for state and logic.
module vending (
    input logic clk, reset, nickel, dime, cancel, taken,
    output logic vend, refund, output logic [5:0] change
);
  typedef enum logic [1:0] {WAITING, COUNTING, VENDING, REFUNDING} state_t;
  localparam int PRICE = 35;
  state_t state, next;
  logic [5:0] credit, next_credit;

  always_ff @(posedge clk)
    if (reset) begin
      state <= WAITING; credit <= '0;
    end else begin
      state <= next; credit <= next_credit;
    end

  always_comb begin
    next = state; next_credit = credit;
    case (state)
      WAITING, COUNTING:
        if (cancel && state == COUNTING) next = REFUNDING;
        else if (nickel || dime) begin
          next_credit = credit + (dime ? 6'd10 : 6'd5);
          next = next_credit >= PRICE ? VENDING : COUNTING;
        end
      VENDING:
        if (taken) begin
          next_credit = credit - 6'(PRICE);
          next = credit > PRICE ? REFUNDING : WAITING;
        end
      REFUNDING: begin
        next = WAITING; next_credit = '0;
      end
    endcase
  end

  assign vend = state == VENDING;
  assign refund = state == REFUNDING;
  assign change = refund ? credit : '0;
endmodule
