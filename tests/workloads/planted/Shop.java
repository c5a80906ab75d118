package com.example.shop.checkout;

import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Shop hot_loop|leak: a program with one planted cause, on the line that names it. */
public class Shop {
    static final List<ByteBuffer> orders = new ArrayList<>();
    static long sink;

    static long lookUpDiscount(String customer, List<ByteBuffer> earlier) {
        long total = customer.length();
        for (int i = 1; i < 1_000_000; i++) total += total % i; // hot loop
        return total;
    }

    static void rememberOrder() {
        orders.add(ByteBuffer.allocateDirect(1 << 20)); // leak
    }

    public static void main(String[] arguments) {
        while (arguments[0].equals("leak") && orders.size() < 100)
            rememberOrder();
        while (arguments[0].equals("hot_loop")
                && ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 1_500_000_000L)
            sink += lookUpDiscount("someone", orders);
    }
}
