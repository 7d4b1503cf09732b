// A UART transmitter with even parity: one clocked block, in Verilog-2001.
module uart_tx #(parameter DIVISOR = 3) (
    input clk, input rst, input start, input [7:0] data,
    output reg tx, output busy, output reg done
);
  localparam IDLE = 3'd0, START = 3'd1, DATA = 3'd2, PARITY = 3'd3, STOP = 3'd4;
  reg [2:0] state;
  reg [1:0] baud;
  reg [2:0] index;
  reg [7:0] shift;
  reg parity;
  wire tick = baud == DIVISOR - 1;
  assign busy = state != IDLE;

  always @(posedge clk) begin
    if (rst) begin
      state <= IDLE; baud <= 0; index <= 0;
      tx <= 1'b1; done <= 1'b0;
    end else begin
      done <= 1'b0;
      baud <= (tick || !busy) ? 0 : baud + 1;
      case (state)
        IDLE: if (start) begin
          shift <= data;
          parity <= ^data;
          state <= START;
        end
        START: begin
          tx <= 1'b0;
          if (tick) state <= DATA;
        end
        DATA: begin
          tx <= shift[0];
          if (tick) begin
            shift <= shift >> 1;
            index <= index + 1;
            if (index == 7) state <= PARITY;
          end
        end
        PARITY: begin
          tx <= parity;
          if (tick) state <= STOP;
        end
        default: begin
          tx <= 1'b1;
          if (tick) begin state <= IDLE; done <= 1'b1; end
        end
      endcase
    end
  end
endmodule
